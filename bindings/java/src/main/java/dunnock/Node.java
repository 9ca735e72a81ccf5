package dunnock;

/** A constituent or a word, over the words from start to just before end. Its parent is an index, or -1. */
public record Node(String label, int parent, int start, int end, boolean isWord, boolean isUnknown) {}
