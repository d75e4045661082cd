package io.millrace.internal.sizing;

/**
 * How much the process uses of one thing that workers can exhaust.
 *
 * @param holders the workers that may be holding some of it
 */
public record Usage(Resource resource, long used, long limit, int holders) {
    /** What can run out. */
    public enum Resource {
        HEAP,
        DIRECT_MEMORY,
        FILE_DESCRIPTORS
    }
}
