package dunnock;

import java.util.List;

/** Translates text of any length. */
public final class Translator extends NativeObject {
    /** The fields of the C API's {@code dunnock_translator_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;
        public int beam, nbest, pieceWords, glossaryEntries;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public Translator(Model model) {
        this(model, new Options());
    }

    public Translator(Model model, Options options) {
        super(create(model, options));
    }

    public native String translate(String text);

    /** Up to {@code Options.nbest} translations, best first, with phrases and features. */
    public native List<Translation> nbest(String text);

    /** Fixes the translation of up to {@code Options.glossaryEntries} phrases: lines of source, tab, target. */
    public native void setGlossary(String entries);

    public native List<Feature> getFeatures();

    private static native long create(Model model, Options options);
}
