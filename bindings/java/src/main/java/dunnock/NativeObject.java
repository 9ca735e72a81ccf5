package dunnock;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Owns native memory. Any thread may call it or close it; calls that change it take turns. */
public abstract class NativeObject implements AutoCloseable {
    private static final ReferenceQueue<NativeObject> UNREACHABLE = new ReferenceQueue<>();
    private static final Map<Reference<NativeObject>, Long> HANDLES = new ConcurrentHashMap<>();

    static {
        System.loadLibrary("dunnock_jni");
    }

    private final long handle;

    NativeObject(long handle) {
        this.handle = handle;
        HANDLES.put(new PhantomReference<>(this, UNREACHABLE), handle);
        // Cleaner needs Android 13, so each new object frees those that were collected.
        for (Reference<?> dead; (dead = UNREACHABLE.poll()) != null;) delete(HANDLES.remove(dead));
    }

    /** Loads the native library, by way of this class's initialiser. */
    static void load() {}

    /** Frees it now. Later calls throw IllegalStateException. */
    @Override public final native void close();

    private static native void delete(long handle);
}
