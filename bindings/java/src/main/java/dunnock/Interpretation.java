package dunnock;

import java.util.List;

/** An utterance and its translation. */
public record Interpretation(String transcript, String translation, float score, List<Word> words) {}
