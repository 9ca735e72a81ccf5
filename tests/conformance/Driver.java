import dunnock.*;
import java.io.*;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.*;

/** The conformance cases through the Java API, and then its promises about errors, lifetimes and text. */
class Driver {
    static final PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);

    static void print(String text, float score) {
        out.printf("\t%s %08x", text, Float.floatToRawIntBits(score));
    }

    static <T> T fixed(T options) throws Exception {
        options.getClass().getField("fixedPoint").set(options, true);
        return options;
    }

    static byte[] bytes(String path) throws IOException {
        return Files.readAllBytes(new File(path).toPath());
    }

    static short[] samples(String path) throws IOException {
        ShortBuffer buffer = ByteBuffer.wrap(bytes(path)).order(ByteOrder.LITTLE_ENDIAN).asShortBuffer();
        short[] samples = new short[buffer.remaining()];
        buffer.get(samples);
        return samples;
    }

    static float[] numbers(String text) {
        FloatBuffer values = FloatBuffer.allocate(text.split(" ").length);
        for (String word : text.split(" ")) values.put(Float.parseFloat(word));
        return values.array();
    }

    static void print(List<Utterance> utterances) {
        for (Utterance utterance : utterances) {
            print(utterance.text(), utterance.score());
            for (Word word : utterance.words()) out.printf(" %s:%d-%d", word.text(), word.startMs(), word.endMs());
            for (Slot slot : utterance.slots()) out.printf(" %s=%s", slot.name(), slot.value());
        }
    }

    static void run(String kind, Model model, String input) throws Exception {
        switch (kind) {
            case "score" -> print(input, new LanguageModel(model, fixed(new LanguageModel.Options())).score(input));
            case "predict" ->
                new LanguageModel(model, fixed(new LanguageModel.Options()))
                    .predict(input)
                    .forEach(next -> print(next.word(), next.score()));
            case "translate" -> {
                var options = fixed(new Translator.Options());
                options.nbest = 3;
                new Translator(model, options).nbest(input).forEach(best -> print(best.text(), best.score()));
            }
            case "parse", "best" -> {
                var options = fixed(new Parser.Options());
                options.trees = kind.equals("best") ? 1 : 2;
                options.maxWords = 12;
                for (Parse best : new Parser(model, options).parseAll(input)) {
                    print(best.tree(), best.score());
                    out.print(" " + best.meaning());
                }
            }
            case "tag" ->
                new Hmm(model, fixed(new Hmm.Options()))
                    .tag(List.of(input.split(" ")))
                    .forEach(name -> out.print("\t" + name));
            case "decode" -> {
                Hmm hmm = new Hmm(model, fixed(new Hmm.Options()));
                Observations vectors = Observations.vectors(numbers(input));
                Path best = hmm.decode(vectors);
                for (int state : best.states()) out.print("\t" + state);
                out.printf("\t%.0f\t%.0f", best.score() * 65536, hmm.likelihood(vectors) * 65536);
            }
            case "transcribe" ->
                print(new Recognizer(model, fixed(new Recognizer.Options())).transcribe(samples(input)));
            case "listen" -> {
                var options = fixed(new Listener.Options());
                options.sensitivity = 1;
                for (Event event : new Listener(model, options, List.of(new ListEntry("name", "Zo\u00eb", "A B C")))
                         .listen(samples(input))) {
                    print(event.text(), event.score());
                    out.printf(" %s %s", event.kind().name().toLowerCase(), event.intent());
                    for (Slot slot : event.slots()) out.printf(" %s=%s", slot.name(), slot.value());
                }
            }
            case "rescore" -> {
                Rescorer rescorer = new Rescorer(model, fixed(new Rescorer.Options()));
                out.print("\t" + rescorer.translate(input));
                Translation best = rescorer.nbest("Thank you.").get(0);
                print(best.text(), rescorer.score("Thank you.", best));
            }
            case "spell" ->
                out.print("\t" + new Transliterator(model, fixed(new Transliterator.Options())).transliterate(input));
            case "ctc" -> {
                FloatBuffer scores = ByteBuffer.wrap(bytes(input)).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
                float[] copy = FloatBuffer.allocate(scores.remaining()).put(scores).array();
                print(new CtcDecoder(model, fixed(new CtcDecoder.Options())).decode(copy, 29));
            }
            case "interpret" -> {
                for (Interpretation said :
                    new Interpreter(model, fixed(new Interpreter.Options())).interpret(samples(input))) {
                    print(said.transcript(), said.score());
                    out.print(" " + said.translation());
                }
            }
            default -> throw new AssertionError(kind);
        }
    }

    static <T extends Throwable> T thrown(Class<T> type, Runnable call) {
        try {
            call.run();
        } catch (Throwable failure) {
            return type.cast(failure);
        }
        throw new AssertionError("expected " + type);
    }

    /** As in an APK, the model lies in the middle of a file. */
    static Model asset(String name) throws IOException {
        File archive = File.createTempFile("assets", ".apk");
        archive.deleteOnExit();
        byte[] model = bytes(name);
        Files.write(archive.toPath(), ByteBuffer.allocate(model.length + 200).put(100, model).array());
        try (FileInputStream input = new FileInputStream(archive)) {
            return Model.map(input, 100, model.length);
        }
    }

    static void checkTextAndLifetimes() throws Exception {
        Translator translator;
        try (Model model = asset("translator.dnk")) {
            translator = new Translator(model);
            assert thrown(DunnockException.class, () -> new Hmm(model)).getStatus() == -10;
        }
        System.gc();
        String bird = "\uD83D\uDC26", source = bird + " hotel";
        Translation best = translator.nbest(source).get(0);
        Phrase last = best.phrases().get(best.phrases().size() - 1);
        assert best.text().startsWith(bird) && source.substring(last.sourceStart(), last.sourceEnd()).equals("hotel");
        assert last.targetEnd() == best.text().length() && best.features().length == translator.getFeatures().size();
        thrown(NullPointerException.class, () -> translator.translate(null));

        Thread user = new Thread(() -> thrown(IllegalStateException.class, () -> {
            while (true) translator.translate(source);
        }));
        user.setUncaughtExceptionHandler((thread, failure) -> System.exit(1));
        user.start();
        translator.close();
        translator.close();
        user.join();
        assert thrown(DunnockException.class, () -> Model.of(new byte[64])).getMessage().contains("model");
    }

    static void checkStates() throws Exception {
        LanguageModel lm = new LanguageModel(Model.of(bytes("ngrams.dnk")));
        int[] ids = {lm.id("I"), lm.id("would"), lm.id("like")};
        LanguageModel.State batched = lm.begin(), stepped = batched.copy();
        float[] scores = lm.scoreIds(batched, ids);
        for (int index = 0; index < ids.length; index++) assert lm.advance(stepped, ids[index]) == scores[index];
        assert batched.equals(stepped) && !batched.equals(lm.begin()) && lm.word(ids[1]).equals("would");
    }

    public static void main(String[] arguments) throws Exception {
        for (String line : Files.readAllLines(new File("cases.tsv").toPath())) {
            String[] fields = line.split("\t", -1);
            out.print(fields[0]);
            run(fields[0], Model.open(new File(fields[1])), fields[2]);
            out.println();
        }
        checkTextAndLifetimes();
        checkStates();
    }
}
