package dunnock;

import java.util.List;

/** A keyword, a command with its intent and slots, or a rejection. */
public record Event(Kind kind, String text, String intent, List<Slot> slots, List<Word> words, float score) {
    public enum Kind { KEYWORD, COMMAND, REJECTED }

    /** The value of the first slot of this name, or null. From Kotlin: {@code event["name"]}. */
    public String get(String name) {
        for (Slot slot : slots) {
            if (slot.name().equals(name)) return slot.value();
        }
        return null;
    }
}
