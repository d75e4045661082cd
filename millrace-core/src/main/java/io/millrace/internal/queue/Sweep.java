package io.millrace.internal.queue;

import static io.millrace.internal.queue.Handles.SLOT;

import java.lang.ref.WeakReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A repeated search of one queue, which does not look again at the slots that it has ruled out. While the head stands
 * still, removed slots pile up behind it without limit, and a search from the head would cross them all each time.
 */
final class Sweep {
    private final Fifo queue;
    private final Predicate<Object> test;

    /** Every slot before this index is ruled out. */
    private long resumeAt;

    /** The segment of the slot just before that. Weak, since one segment keeps all later ones alive. */
    private WeakReference<Segment> resumeIn = new WeakReference<>(null);

    /** An element that has once failed the test must never pass it. */
    Sweep(Fifo queue, Predicate<Object> test) {
        this.queue = queue;
        this.test = test;
    }

    /** Finds the oldest element that passes the test; another thread may be taking it. */
    synchronized @Nullable Object findOldest() {
        Segment segment = queue.head.segment;
        long index = queue.head.get();
        Segment known = resumeIn.get();
        if (resumeAt > index && known != null) {
            segment = known;
            index = resumeAt;
        }
        boolean allPublished = true;
        for (long end = queue.tailIndex(); segment != null && index < end; segment = segment.next()) {
            for (; index < Math.min(end, segment.end); index++) {
                Object element = SLOT.getAcquire(segment.slots, (int) (index - segment.base));
                if (element != null && element != Segment.REMOVED && test.test(element)) {
                    return element;
                }
                allPublished &= element != null;
                if (allPublished) {
                    ruleOut(segment, index);
                }
            }
        }
        return null;
    }

    private void ruleOut(Segment segment, long index) {
        if (!resumeIn.refersTo(segment)) {
            resumeIn = new WeakReference<>(segment);
        }
        resumeAt = index + 1;
    }
}
