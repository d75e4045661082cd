package io.millrace.cli.trial;

import io.millrace.cli.scenario.Phase;
import io.millrace.cli.scenario.Range;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Workload;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Every task of a workload, drawn in advance and in the order due. Nothing that a pool does can change it, which is
 * what makes the load open-loop.
 */
final class Plan {
    final Workload workload;
    final int size;
    final long[] due;
    final byte[] classIndex;
    final float[] cpu;
    final float[] waiting;

    private final SplittableRandom random;

    private int drawn;

    Plan(Workload workload) {
        this.workload = workload;
        size = Math.toIntExact(workload.tasks());
        due = new long[size];
        classIndex = new byte[size];
        cpu = new float[size];
        waiting = new float[size];
        random = new SplittableRandom(workload.seed());

        long phaseStart = 0;
        for (Phase phase : workload.phases()) {
            draw(phase, phaseStart);
            phaseStart += phase.duration();
        }
    }

    /** It is worked out and not drawn, so that giving a class tenants changes no task's time. */
    @Nullable
    Object tenantOf(int task) {
        return workload.classes().get(classIndex[task]).tenants().of(workload.seed() * size + task);
    }

    /**
     * Given their number, Poisson arrivals are sorted uniform draws. Drawing them so, the least of those left each
     * time, gives random gaps and yet exactly the rate that was asked for.
     */
    private void draw(Phase phase, long start) {
        double[] shares = workload.sharesIn(phase).stream()
                .mapToDouble(Double::doubleValue)
                .toArray();
        double total = Arrays.stream(shares).sum();
        for (int i = 0; i < phase.burst(); i++) {
            add(start, phase.burstClass() == Phase.MIXED ? drawClass(shares, total) : phase.burstClass());
        }
        int[] batches = drawBatches(phase.flow());
        int count = batches.length;
        double fraction = 0;
        for (int i = 0; i < count; i++) {
            fraction = switch (workload.arrivals()) {
                case EVEN -> (double) i / count;
                case POISSON -> fraction - (1 - fraction) * Math.expm1(-random.nextExponential() / (count - i));
            };
            for (int task = 0; task < batches[i]; task++) {
                add(start + phase.timeOf(fraction), drawClass(shares, total));
            }
        }
    }

    /** The number of tasks in each arrival. The last is cut short, so that they add up. */
    private int[] drawBatches(long tasks) {
        Range batch = workload.batch();
        IntStream.Builder sizes = IntStream.builder();
        for (long left = tasks; left > 0; ) {
            int size = batch.least() == batch.most() ? batch.least() : random.nextInt(batch.least(), batch.most() + 1);
            sizes.add((int) Math.min(size, left));
            left -= size;
        }
        return sizes.build().toArray();
    }

    private int drawClass(double[] shares, double total) {
        double left = random.nextDouble() * total;
        int index = 0;
        while (index < shares.length - 1 && left >= shares[index]) {
            left -= shares[index++];
        }
        return index;
    }

    private void add(long time, int index) {
        TaskClass type = workload.classes().get(index);
        due[drawn] = time;
        classIndex[drawn] = (byte) index;
        cpu[drawn] = (float) type.cpu().sample(random);
        waiting[drawn] = (float) type.waiting().sample(random);
        drawn++;
    }
}
