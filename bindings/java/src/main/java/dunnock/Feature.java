package dunnock;

/** The name and weight of a feature. */
public record Feature(String name, float weight) {}
