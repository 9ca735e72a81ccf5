package dunnock;

/** A state for each step. If no choice was forced by a full window, it is the best path. */
public record Path(int[] states, double score, int forced) {}
