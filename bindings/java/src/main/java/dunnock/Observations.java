package dunnock;

/** The values of a sequence for an {@link Hmm}, step after step. */
public final class Observations {
    private static final int SCORES = 0, SYMBOLS = 1, VECTORS = 2;

    private final int kind;
    private final int[] symbols;
    private final float[] values;

    private Observations(int kind, int[] symbols, float[] values) {
        this.kind = kind;
        this.symbols = symbols;
        this.values = values;
    }

    public static Observations symbols(int... symbols) {
        return new Observations(SYMBOLS, symbols, new float[0]);
    }

    public static Observations vectors(float... values) {
        return new Observations(VECTORS, new int[0], values);
    }

    /** A log-likelihood for each state. */
    public static Observations scores(float... values) {
        return new Observations(SCORES, new int[0], values);
    }
}
