package dunnock;

import java.util.List;

/** A tree in brackets and as nodes, parents first. A flat one only tags the words. */
public record Parse(String tree, float score, String meaning, List<Node> nodes, boolean flat) {}
