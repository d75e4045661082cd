package io.millrace.cli.trial;

import io.millrace.cli.scenario.Phase;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Workload;
import java.util.List;
import java.util.SplittableRandom;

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
    private final double totalShare;
    private int drawn;

    Plan(Workload workload) {
        this.workload = workload;
        size = Math.toIntExact(workload.tasks());
        due = new long[size];
        classIndex = new byte[size];
        cpu = new float[size];
        waiting = new float[size];
        random = new SplittableRandom(workload.seed());
        totalShare = workload.classes().stream().mapToDouble(TaskClass::share).sum();

        long phaseStart = 0;
        for (Phase phase : workload.phases()) {
            draw(phase, phaseStart);
            phaseStart += phase.duration();
        }
    }

    /**
     * Given their number, Poisson arrivals are sorted uniform draws. Drawing them so, the least of those left each
     * time, gives random gaps and yet exactly the rate that was asked for.
     */
    private void draw(Phase phase, long start) {
        for (int i = 0; i < phase.burst(); i++) {
            add(start, phase.burstClass() == Phase.MIXED ? drawClass() : phase.burstClass());
        }
        long count = phase.flow();
        double fraction = 0;
        for (long i = 0; i < count; i++) {
            fraction = switch (workload.arrivals()) {
                case EVEN -> (double) i / count;
                case POISSON -> fraction - (1 - fraction) * Math.expm1(-random.nextExponential() / (count - i));
            };
            add(start + phase.timeOf(fraction), drawClass());
        }
    }

    private int drawClass() {
        List<TaskClass> classes = workload.classes();
        double left = random.nextDouble() * totalShare;
        int index = 0;
        while (index < classes.size() - 1 && left >= classes.get(index).share()) {
            left -= classes.get(index++).share();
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
