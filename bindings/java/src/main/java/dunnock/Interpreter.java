package dunnock;

import java.util.List;

/** Recognises and translates mono audio. */
public final class Interpreter extends NativeObject implements AudioStream<Interpretation> {
    /** The fields of the C API's {@code dunnock_interpreter_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;
        public int sampleRate, warmUpMs, endSilenceMs, nbest, maxActive, cacheBytes, translationBeam, glossaryEntries;
        public float translationWeight;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public Interpreter(Model model) {
        this(model, new Options());
    }

    public Interpreter(Model model, Options options) {
        super(create(model, options));
    }

    /** The utterances of a whole recording. */
    public native List<Interpretation> interpret(short[] samples);

    public native List<Interpretation> interpret(float[] samples);

    /** The best guess at the words of the utterance so far. */
    public native String partial();

    /** As {@link Translator#setGlossary}. */
    public native void setGlossary(String entries);

    @Override public native List<Interpretation> feed(short[] samples);

    @Override public native List<Interpretation> feed(float[] samples);

    @Override public native List<Interpretation> finish();

    @Override public native void reset();

    private static native long create(Model model, Options options);
}
