package dunnock;

import java.nio.charset.StandardCharsets;

/** Conversions that native code calls. */
final class Text {
    private Text() {}

    static byte[] encode(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static String decode(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
