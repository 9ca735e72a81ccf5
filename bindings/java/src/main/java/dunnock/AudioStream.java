package dunnock;

import java.util.Arrays;
import java.util.List;

/** Takes one stream of mono audio, as 16-bit samples or as floats whose full scale is 1. */
public interface AudioStream<T> {
    /** Takes more audio, and gives what ended in it. */
    List<T> feed(short[] samples);

    List<T> feed(float[] samples);

    /** Takes the first {@code count} samples, as {@code AudioRecord.read} leaves them. */
    default List<T> feed(short[] samples, int count) {
        if (count < 0 || count > samples.length) throw new IndexOutOfBoundsException("count is " + count);
        return feed(Arrays.copyOf(samples, count));
    }

    /** Ends the stream, and gives what was still open. Reset before feeding again. */
    List<T> finish();

    void reset();
}
