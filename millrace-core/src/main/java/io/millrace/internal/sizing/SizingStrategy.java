package io.millrace.internal.sizing;

/** Decides how many workers may run, from a series of samples. One thread at a time calls it. */
@FunctionalInterface
public interface SizingStrategy {
    /** For the strategies that act on submission, and need no samples. */
    SizingStrategy PASSIVE = Decision::keep;

    Decision decide(LoadSample sample);
}
