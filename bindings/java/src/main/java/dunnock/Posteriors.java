package dunnock;

/** For each step in turn, the probability of each state; and the log-likelihood. */
public record Posteriors(float[] probabilities, double likelihood) {}
