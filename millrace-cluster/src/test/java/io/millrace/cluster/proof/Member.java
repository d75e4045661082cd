package io.millrace.cluster.proof;

import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.ClusterBuilder;
import io.millrace.cluster.Handler;
import io.millrace.cluster.TaskType;
import java.nio.file.Path;
import java.time.Duration;

/** The child JVMs of the proof. The first argument is the role. */
final class Member {
    static final String NAME = "proof";
    static final TaskType<String, String> POISON = TaskType.of("poison", String.class, String.class);
    static final int HALTED = 77;

    private Member() {}

    static ClusterBuilder patient(TaskPool pool) {
        return Cluster.builder(NAME, pool)
                .nodeTimeout(Jvm.PATIENCE)
                .startTimeout(Jvm.PATIENCE)
                .storeTimeout(Jvm.PATIENCE);
    }

    public static void main(String[] arguments) throws Exception {
        try (TaskPool pool = TaskPool.builder("member").threads(4).build();
                Ledger ledger = new Ledger(Path.of(arguments[1]));
                Cluster cluster = configure(patient(pool), ledger, arguments).build()) {
            if (arguments[0].equals("submitter")) {
                Load load = new Load(cluster, ledger, arguments[3]);
                while (load.completed.get() < Load.UNDER_WAY) {
                    Thread.sleep(10);
                }
            }
            Jvm.serveUntilDismissed();
        }
    }

    private static ClusterBuilder configure(ClusterBuilder node, Ledger ledger, String[] arguments) {
        Handler<String, String> step = task -> {
            ledger.write("began", task);
            Thread.sleep(5);
            ledger.write("ended", task);
            return task;
        };
        return switch (arguments[0]) {
            case "broker" ->
                node.embedded(Path.of(arguments[2]))
                        .listen(Integer.parseInt(arguments[3]))
                        .standby()
                        .connect(arguments[4]);
            case "worker" ->
                node.connect(arguments[2])
                        .nodeTimeout(Duration.parse(arguments[3]))
                        .handle(Load.STEP, step);
            case "submitter" -> node.connect(arguments[2]);
            case "alone" ->
                node.embedded(Path.of(arguments[2])).handle(Load.STEP, step).handle(POISON, data -> {
                    Runtime.getRuntime().halt(HALTED);
                    return data;
                });
            default -> throw new IllegalArgumentException(arguments[0]);
        };
    }
}
