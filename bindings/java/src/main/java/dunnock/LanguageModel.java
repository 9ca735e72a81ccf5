package dunnock;

import java.util.Arrays;
import java.util.List;

/** An n-gram model. Scores are natural logarithms, and calls from several threads overlap. */
public final class LanguageModel extends NativeObject {
    /** The fields of the C API's {@code dunnock_lm_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public LanguageModel(Model model) {
        this(model, new Options());
    }

    public LanguageModel(Model model, Options options) {
        super(create(model, options));
    }

    /** The id of every unknown word. */
    public static final int UNKNOWN = 0;
    /** The id that ends a sentence. */
    public static final int END = 2;

    /** What the model remembers of the words so far. A new one has no context. */
    public static final class State {
        private final int[] nodes;

        public State() {
            this(new int[8]);
        }

        private State(int[] nodes) {
            this.nodes = nodes;
        }

        public State copy() {
            return new State(nodes.clone());
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof State state && Arrays.equals(nodes, state.nodes);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(nodes);
        }
    }

    public native int getOrder();

    public native int getVocabularySize();

    public native int id(String word);

    public native String word(int id);

    /** The score of a whole sentence, with its end. */
    public native float score(String sentence);

    /** The likeliest words after the sentence so far that start with {@code prefix}. */
    public native List<Prediction> predict(String context, String prefix, int count);

    public List<Prediction> predict(String context) {
        return predict(context, "", 3);
    }

    /** The state at the start of a sentence. */
    public State begin() {
        return new State(beginNodes());
    }

    /** Scores a word, and moves the state past it. */
    public float advance(State state, int id) {
        return advance(state.nodes, id);
    }

    /** The same for many words, and much faster. A new sentence begins after each {@link #END}. */
    public float[] scoreIds(State state, int[] ids) {
        return scoreIds(state.nodes, ids);
    }

    private native int[] beginNodes();

    private native float advance(int[] nodes, int id);

    private native float[] scoreIds(int[] nodes, int[] ids);

    private static native long create(Model model, Options options);
}
