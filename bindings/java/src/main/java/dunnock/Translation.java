package dunnock;

import java.util.List;

/** A translation with its details. The features are in the order of {@link Translator#getFeatures}. */
public record Translation(String text, float score, List<Phrase> phrases, float[] features) {}
