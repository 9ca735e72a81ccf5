package dunnock;

import java.util.List;

/** Translates with a model that has a rescorer, which chooses among the N-best. */
public final class Rescorer extends NativeObject {
    /** The fields of the C API's {@code dunnock_translator_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;
        public int beam, nbest, pieceWords, glossaryEntries, maxWords;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public Rescorer(Model model) {
        this(model, new Options());
    }

    public Rescorer(Model model, Options options) {
        super(create(model, options));
    }

    public native String translate(String text);

    /** The decoder's own list, to be given to {@link #score}. */
    public native List<Translation> nbest(String text);

    /** The new score of an entry of that list, given any scores of your own. */
    public float score(String source, Translation entry, float... scores) {
        return score(source, entry.text(), entry.score(), scores);
    }

    /** As {@link Translator#setGlossary}. */
    public native void setGlossary(String entries);

    private native float score(String source, String text, float decoded, float[] scores);

    private static native long create(Model model, Options options);
}
