package dunnock;

import java.util.List;

/** A translation with its details. The features are in the order of {@link Translator#getFeatures}. */
public record Translation(String text, float score, List<Phrase> phrases, float[] features) {
    /** The features follow from the rest, and a record would compare them by identity. */
    @Override
    public boolean equals(Object other) {
        return other instanceof Translation that && text.equals(that.text) && score == that.score
            && phrases.equals(that.phrases);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }
}
