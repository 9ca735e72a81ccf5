package dunnock;

/** A possible next word. */
public record Prediction(String word, float score) {}
