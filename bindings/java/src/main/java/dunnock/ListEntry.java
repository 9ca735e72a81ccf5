package dunnock;

/** Something that may be said where the grammar has a list, with spaces between its phones. */
public record ListEntry(String list, String text, String phones) {
    /** The model's dictionary gives the phones. */
    public ListEntry(String list, String text) {
        this(list, text, "");
    }
}
