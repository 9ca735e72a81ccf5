package dunnock;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** An opened .dnk file. What is made from it keeps working after it is closed. */
public final class Model extends NativeObject {
    private Model(ByteBuffer bytes, boolean checksum) {
        super(create(bytes, checksum));
    }

    /** Maps a file. */
    public static Model open(File file) throws IOException {
        try (FileInputStream input = new FileInputStream(file)) {
            return map(input, 0, input.getChannel().size());
        }
    }

    /** Maps a part of a file, such as an uncompressed Android asset. The stream may then be closed. */
    public static Model map(FileInputStream input, long offset, long length) throws IOException {
        return of(input.getChannel().map(FileChannel.MapMode.READ_ONLY, offset, length), true);
    }

    /** Uses the remaining bytes of a direct buffer in place, so they must not change. Any other buffer is copied. */
    public static Model of(ByteBuffer bytes, boolean checksum) {
        if (bytes.isDirect()) return new Model(bytes.slice(), checksum);
        return new Model(ByteBuffer.allocateDirect(bytes.remaining()).put(bytes.slice()), checksum);
    }

    /** Copies bytes. */
    public static Model of(byte[] bytes) {
        return of(ByteBuffer.wrap(bytes), true);
    }

    private static native long create(ByteBuffer bytes, boolean checksum);
}
