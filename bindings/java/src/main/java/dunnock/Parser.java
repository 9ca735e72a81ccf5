package dunnock;

import java.util.List;

/** Parses a sentence at a time. */
public final class Parser extends NativeObject {
    /** The fields of the C API's {@code dunnock_parser_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;
        public int search, maxWords, maxBytes, trees, chartBytes, meaningTokens;
        public float beam;
        public boolean tokenized, counting;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public Parser(Model model) {
        this(model, new Options());
    }

    public Parser(Model model, Options options) {
        super(create(model, options));
    }

    /** Values for {@code Options.search}. */
    public static final int DEFAULT = 0, EXHAUSTIVE = 1, PRUNED = 2;

    /** The best tree, or null. */
    public native Parse parse(String text);

    /** Up to {@code Options.trees} trees, best first. */
    public native List<Parse> parseAll(String text);

    /** The fewest constituents that cover a sentence, which explain why it has no parse. */
    public native List<Node> pieces(String text);

    /** The log probability over all trees. */
    public native float probability(String text);

    /** The number of trees. {@code Long.MAX_VALUE} means that many or more. */
    public native long count(String text);

    private static native long create(Model model, Options options);
}
