package dunnock;

import java.util.List;

/**
 * What was said between two pauses. An alignment that is not complete has failed. Only a CtcDecoder with a grammar
 * gives an intent and slots.
 */
public record Utterance(String text, float score, List<Word> words, List<Alternative> alternatives, boolean complete,
    String intent, List<Slot> slots) {}
