package dunnock;

/** A part of a translation and the part of the source that it translates, as indexes for {@code substring}. */
public record Phrase(int targetStart, int targetEnd, int sourceStart, int sourceEnd, boolean copied) {}
