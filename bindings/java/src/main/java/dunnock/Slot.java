package dunnock;

/** A named part of a command. */
public record Slot(String name, String value, int firstWord, int words) {}
