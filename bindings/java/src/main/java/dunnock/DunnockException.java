package dunnock;

/** A failure in the library. */
public final class DunnockException extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final int status;

    DunnockException(int status, String message) {
        super(message);
        this.status = status;
    }

    /** Its DUNNOCK_ERROR_* number. */
    public int getStatus() {
        return status;
    }
}
