package dunnock;

import java.util.List;

/** Dictation of mono audio. */
public final class Recognizer extends NativeObject implements AudioStream<Utterance> {
    /** The fields of the C API's {@code dunnock_asr_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;
        public int sampleRate, warmUpMs, endSilenceMs, transcriptWords, nbest, maxActive, latticeNodes, cacheBytes;
        public float beam, wordBeam, languageWeight, wordScore, silenceScore, noiseScore;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public Recognizer(Model model) {
        this(model, new Options());
    }

    public Recognizer(Model model, Options options) {
        super(create(model, options));
    }

    /** The utterances of a whole recording. */
    public native List<Utterance> transcribe(short[] samples);

    public native List<Utterance> transcribe(float[] samples);

    /** The times of known words. */
    public native Utterance align(short[] samples, String transcript);

    public native Utterance align(float[] samples, String transcript);

    /** The best guess at the utterance so far. */
    public native String partial();

    @Override public native List<Utterance> feed(short[] samples);

    @Override public native List<Utterance> feed(float[] samples);

    @Override public native List<Utterance> finish();

    @Override public native void reset();

    private static native long create(Model model, Options options);
}
