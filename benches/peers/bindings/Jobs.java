import dunnock.*;
import java.io.File;
import java.nio.*;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.CompletableFuture;

/** Times each job through the Java API, in the folder that bindings.py fills. */
class Jobs {
    static void measure(String job, int calls, Runnable work) {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 5; round++) {
            long start = System.nanoTime();
            for (int call = 0; call < calls; call++) work.run();
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(job + " " + best / 1e9 / calls);
    }

    public static void main(String[] arguments) throws Exception {
        Model translations = Model.open(new File("translator.dnk"));
        Translator translator = new Translator(translations), second = new Translator(translations);
        LanguageModel lm = new LanguageModel(Model.open(new File("lm.dnk")));
        Parser parser = new Parser(Model.open(new File("grammar.dnk")));
        Recognizer recognizer = new Recognizer(Model.open(new File("speech.dnk")));
        String source = Files.readString(Paths.get("source.txt")), english = Files.readString(Paths.get("english.txt"));
        var sentences = Files.readAllLines(Paths.get("sentences.txt"));
        byte[] pcm = Files.readAllBytes(Paths.get("speech.raw"));
        short[] samples = new short[pcm.length / 2];
        ByteBuffer.wrap(pcm).order(ByteOrder.LITTLE_ENDIAN).asShortBuffer().get(samples);

        measure("translate", 1, () -> translator.translate(source));
        measure("score", 1, () -> lm.score(english));
        measure("parse", 1, () -> sentences.forEach(parser::parse));
        measure("transcribe", 1, () -> recognizer.transcribe(samples));
        measure("translate_short", 5000, () -> translator.translate("ein mann ."));
        measure("score_short", 50000, () -> lm.score("a man is walking ."));
        measure("two_threads", 1, () -> {
            var other = CompletableFuture.runAsync(() -> second.translate(source));
            translator.translate(source);
            other.join();
        });
    }
}
