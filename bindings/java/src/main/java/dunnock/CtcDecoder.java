package dunnock;

import java.util.List;

/** Decodes a CTC model's log-probabilities or logits: frame after frame, each of {@code width} tokens. */
public final class CtcDecoder extends NativeObject {
    /** The fields of the C API's {@code dunnock_ctc_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;
        public int endSilenceMs, nbest, maxActive, latticeNodes, hotWordBytes, transcriptBytes;
        public float beam, tokenBeam, languageWeight, wordScore, unknownScore, hotWordScore, sensitivity;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public CtcDecoder(Model model) {
        this(model, new Options());
    }

    public CtcDecoder(Model model, Options options) {
        super(create(model, options));
    }

    /** The utterances of a whole recording. */
    public native List<Utterance> decode(float[] scores, int width);

    /** Takes more frames, and gives the utterances that ended in them. */
    public native List<Utterance> feed(float[] scores, int width);

    /** The best guess at the utterance so far. */
    public native String partial();

    /** Ends the stream, and gives its last utterance. Reset before feeding again. */
    public native List<Utterance> finish();

    public native void reset();

    /** The times of known words. */
    public native Utterance align(float[] scores, int width, String transcript);

    /** Favours these phrases, in place of any earlier ones. */
    public void setHotWords(List<String> phrases) {
        StringBuilder lines = new StringBuilder();
        for (String phrase : phrases) lines.append(phrase).append('\n');
        setHotWords(lines.toString());
    }

    private native void setHotWords(String lines);

    private static native long create(Model model, Options options);
}
