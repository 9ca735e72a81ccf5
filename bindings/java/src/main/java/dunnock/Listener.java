package dunnock;

import java.util.Collections;
import java.util.List;

/** Listens for commands, for keywords, or for a wake word and then a command. */
public final class Listener extends NativeObject implements AudioStream<Event> {
    /** The fields of the C API's {@code dunnock_listener_config}, which start at their defaults. */
    public static final class Options {
        public boolean fixedPoint;
        public int sampleRate, warmUpMs, endSilenceMs, timeoutMs, maxActive;
        public float sensitivity;

        public Options() {
            load();
            defaults();
        }

        private native void defaults();
    }

    public Listener(Model model) {
        this(model, new Options());
    }

    public Listener(Model model, Options options) {
        this(model, options, Collections.emptyList());
    }

    public Listener(Model model, Options options, List<ListEntry> lists) {
        super(create(model, options, lists));
    }

    /** The events of a whole recording. */
    public native List<Event> listen(short[] samples);

    public native List<Event> listen(float[] samples);

    @Override public native List<Event> feed(short[] samples);

    @Override public native List<Event> feed(float[] samples);

    @Override public native List<Event> finish();

    @Override public native void reset();

    private static native long create(Model model, Options options, List<ListEntry> lists);
}
