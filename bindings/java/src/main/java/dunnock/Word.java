package dunnock;

/** A recognised word, with times from the last reset. */
public record Word(String text, long startMs, long endMs, float confidence) {}
