package dunnock;

/** Another sentence of an N-best list. */
public record Alternative(String text, float score) {}
