package dunnock;

/** Spells words in another script, or as phones. */
public final class Transliterator extends NativeObject {
    /** The fields of the C API's {@code dunnock_transliterator_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public Transliterator(Model model) {
        this(model, new Options());
    }

    public Transliterator(Model model, Options options) {
        super(create(model, options));
    }

    public native String transliterate(String word);

    private static native long create(Model model, Options options);
}
