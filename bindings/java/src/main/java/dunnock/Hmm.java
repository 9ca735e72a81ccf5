package dunnock;

import java.util.List;

/** Decodes a hidden Markov model. */
public final class Hmm extends NativeObject {
    /** The fields of the C API's {@code dunnock_hmm_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;
        public int window, posteriorSteps;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public Hmm(Model model) {
        this(model, new Options());
    }

    public Hmm(Model model, Options options) {
        super(create(model, options));
    }

    public native int getStates();

    /** The length of a Gaussian model's vectors, or 0. */
    public native int getDimensions();

    public native int symbol(String word);

    public native String stateName(int state);

    /** The name of each word's state on the best path. It is empty if no path is possible. */
    public native List<String> tag(List<String> words);

    /** The best path of a whole sequence. */
    public native Path decode(Observations observations);

    /** The log-likelihood over all paths. */
    public native double likelihood(Observations observations);

    public native Posteriors posteriors(Observations observations);

    /** Goes on with a stream, and gives the states that are now decided. */
    public native int[] feed(Observations observations);

    /** The best guess at the undecided steps. */
    public native Path partial();

    /** Ends the stream, and gives its remaining steps. */
    public native Path finish();

    public native void reset();

    private static native long create(Model model, Options options);
}
