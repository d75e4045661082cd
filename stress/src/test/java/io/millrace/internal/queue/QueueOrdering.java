package io.millrace.internal.queue;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** jcstress tests of the queues' weakened accesses. Each has two actors, since more are skipped on two cores. */
public final class QueueOrdering {
    private QueueOrdering() {}

    /** An element whose contents are safe to read only if the queue published it properly. */
    static final class Parcel {
        int contents;

        static Parcel of(int contents) {
            Parcel parcel = new Parcel();
            parcel.contents = contents;
            return parcel;
        }

        /** -1 for no parcel, and 0 for one that was seen too soon. */
        static int open(Object parcel) {
            return parcel == null ? -1 : ((Parcel) parcel).contents;
        }
    }

    /** The release store of {@code tryAppend}, against the acquire loads of {@code find} and {@code take}. */
    @JCStressTest
    @State
    @Outcome(
            id = {"-1, -1", "-1, 1", "1, 1"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An element was seen unfinished, or seen and then missed")
    public static class LanePublishes {
        private final Lane lane = new Lane(0, 1);

        @Actor
        public void producer() {
            lane.offer(Parcel.of(1), null, 4);
        }

        @Actor
        public void consumer(II_Result result) {
            result.r1 = Parcel.open(lane.find(0, 1, element -> true));
            result.r2 = Parcel.open(lane.poll());
        }
    }

    /** The stores of {@code offerRunBelow}, against {@code looksReady} and {@code countPublished}. */
    @JCStressTest
    @State
    @Outcome(
            id = {"-1, -1", "1, -1", "1, 2"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An element was seen unfinished or out of order")
    public static class LanePublishesBatches {
        private final Lane lane = new Lane(0, 2);
        private final WorkDeque deque = WorkDeque.create(2);

        @Actor
        public void producer() {
            lane.offerAll(new Object[] {Parcel.of(1), Parcel.of(2)}, 0, 4);
        }

        @Actor
        public void consumer(II_Result result) {
            result.r1 = lane.looksReady() ? Math.max(0, Parcel.open(lane.pollBatch(deque, 1))) : -1;
            result.r2 = Parcel.open(deque.pop());
        }
    }

    /** The owner's plain loads of the bottom, and the release store that restores it. */
    @JCStressTest
    @State
    @Outcome(
            id = {"2, 1, -1", "-1, 1, 2"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An element was lost, or taken twice")
    public static class PopAgainstSteal {
        private final WorkDeque deque = WorkDeque.create(2);

        public PopAgainstSteal() {
            deque.push(Parcel.of(1));
            deque.push(Parcel.of(2));
        }

        @Actor
        public void owner(III_Result result) {
            result.r1 = Parcel.open(deque.pop());
        }

        @Actor
        public void thief(III_Result result) {
            result.r2 = Parcel.open(deque.steal());
            result.r3 = Parcel.open(deque.steal());
        }
    }

    /** The owner's opaque store to the bottom, which has only the claim's CAS between it and the load of the top. */
    @JCStressTest
    @State
    @Outcome(id = "1, 2, 1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An element was lost, or the deque's ends crossed")
    public static class ClaimingPopAgainstSteal {
        private final WorkDeque deque = WorkDeque.create(2);
        private final AtomicBoolean claimed = new AtomicBoolean();
        private final WorkDeque.Claimable<Object> newest = claimant -> claimed.compareAndSet(false, true);

        public ClaimingPopAgainstSteal() {
            deque.push(Parcel.of(1));
            deque.push(newest);
        }

        @Actor
        public void owner() {
            deque.popWhileClaiming(newest, this);
        }

        @Actor
        public void thief(III_Result result) {
            result.r1 = Parcel.open(deque.steal());
            deque.steal();
        }

        @Arbiter
        public void rest(III_Result result) {
            result.r2 = deque.room(2);
            deque.push(Parcel.of(1));
            result.r3 = Parcel.open(deque.steal());
        }
    }

    /** The release store that clears a stolen slot, against the acquire loads of {@code room} and {@code push}. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 0, -1", "1, 1, 2"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The thief took or wiped the newer element")
    public static class SlotIsReused {
        private final WorkDeque deque = WorkDeque.create(1);

        public SlotIsReused() {
            deque.push(Parcel.of(1));
        }

        @Actor
        public void thief(III_Result result) {
            result.r1 = Parcel.open(deque.stealIf(element -> true));
        }

        @Actor
        public void owner(III_Result result) {
            boolean promised = deque.room(1) == 1;
            result.r2 = deque.push(Parcel.of(2)) ? 1 : promised ? -1 : 0;
        }

        @Arbiter
        public void rest(III_Result result) {
            result.r3 = Parcel.open(deque.pop());
        }
    }

    /** The release store of a new array, against the acquire loads of {@code find} and {@code steal}. */
    @JCStressTest
    @State
    @Outcome(
            id = {"-1, -1, 1", "-1, 1, -1", "1, 1, -1"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The thief looked in the old array, or saw the element unfinished")
    public static class ArrayIsRenewed {
        private final WorkDeque deque = WorkDeque.create(2);

        @Actor
        public void owner() {
            deque.renewIfEmpty(Long.MAX_VALUE);
            deque.push(Parcel.of(1));
        }

        @Actor
        public void thief(III_Result result) {
            result.r1 = Parcel.open(deque.find(element -> true));
            result.r2 = Parcel.open(deque.steal());
        }

        @Arbiter
        public void rest(III_Result result) {
            result.r3 = Parcel.open(deque.pop());
        }
    }

    /** The acquire loads of {@code remove}, against the owner's plain load and clearing of the slot. */
    @JCStressTest
    @State
    @Outcome(
            id = {"2, 1, 2", "1, -1, 2"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The other element was lost, or a slot stayed in use")
    public static class RemoveAgainstPop {
        private final WorkDeque deque = WorkDeque.create(2);
        private final Parcel newest = Parcel.of(2);

        public RemoveAgainstPop() {
            deque.push(Parcel.of(1));
            deque.push(newest);
        }

        @Actor
        public void owner(III_Result result) {
            result.r1 = Parcel.open(deque.pop());
        }

        @Actor
        public void canceller() {
            deque.remove(newest);
        }

        @Arbiter
        public void rest(III_Result result) {
            result.r2 = Parcel.open(deque.pop());
            result.r3 = deque.room(2);
        }
    }

    /** A submission has no fence but its CAS on the tail, which must do for the look at the searchers after it. */
    @JCStressTest
    @State
    @Outcome(id = "false, false", expect = FORBIDDEN, desc = "A lost wake-up")
    @Outcome(expect = ACCEPTABLE)
    public static class OfferAgainstPark {
        private final Lane lane = new Lane(0, 1);
        private final PaddedLong searching = PaddedLong.create();

        public OfferAgainstPark() {
            searching.addAndGet(1);
        }

        @Actor
        public void submitter(ZZ_Result result) {
            lane.offer("task", null, 4);
            result.r1 = searching.get() == 0;
        }

        @Actor
        public void worker(ZZ_Result result) {
            searching.addAndGet(-1);
            result.r2 = !lane.isEmpty();
        }
    }

    /** The planted bug, which jcstress must find: the same handshake with release and acquire alone. */
    @JCStressTest
    @State
    @Outcome(id = "false, false", expect = FORBIDDEN, desc = "A lost wake-up")
    @Outcome(expect = ACCEPTABLE)
    public static class PlantedBug {
        private final AtomicInteger queued = new AtomicInteger();
        private final AtomicInteger searching = new AtomicInteger(1);

        @Actor
        public void submitter(ZZ_Result result) {
            queued.setRelease(1);
            result.r1 = searching.getAcquire() == 0;
        }

        @Actor
        public void worker(ZZ_Result result) {
            searching.setRelease(0);
            result.r2 = queued.getAcquire() != 0;
        }
    }
}
