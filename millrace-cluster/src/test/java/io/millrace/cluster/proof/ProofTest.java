package io.millrace.cluster.proof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.DeadLetter;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What needs JVMs of its own. {@code millrace-cluster/check} runs the long forms. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ProofTest {
    @TempDir
    Path folder;

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It stops a process with a signal")
    void eachFaultOnce() throws Exception {
        try (Proof proof = new Proof(folder, 1)) {
            assertThat(proof.run(List.of(Proof.Fault.values()), fault -> {}).stored())
                    .isGreaterThan(4_000);
        }
    }

    @Test
    void theAuditSeesALossAndASkip() {
        assertThatThrownBy(() -> Ledger.audit(List.of("stored k 1", "began k 1")))
                .hasMessageContaining("lost");
        assertThatThrownBy(() -> Ledger.audit(List.of("began k 1", "began k 2", "ended k 1")))
                .hasMessageContaining("skipped ahead");
    }

    /** Here the broker dies too, and with it all knowledge of what had been delivered. */
    @Test
    void aTaskThatHaltsAJvmWithItsOwnBrokerGoesToTheDeadLettersAlone() throws Exception {
        Path data = folder.resolve("data");
        Path ledgerFile = folder.resolve("ledger");
        try (TaskPool pool = TaskPool.builder("test").build();
                Ledger ledger = new Ledger(ledgerFile)) {
            try (Cluster cluster = Member.patient(pool).embedded(data).build()) {
                cluster.withId("poison").execute(Member.POISON, "");
                for (int i = 1; i <= 40; i++) {
                    String task = "-plain " + i;
                    cluster.execute(Load.STEP, task).get();
                    ledger.write("stored", task);
                }
            }
            for (int crash = 1; crash <= 3; crash++) {
                try (Jvm node = Jvm.light(Member.class, "alone", ledgerFile, data)) {
                    assertThat(node.awaitExit()).as(node.output()).isEqualTo(Member.HALTED);
                }
            }
            try (Cluster cluster = Member.patient(pool)
                    .embedded(data)
                    .handle(Member.POISON, given -> "survived")
                    .handle(Load.STEP, task -> {
                        ledger.write("ended", task);
                        return task;
                    })
                    .build()) {
                Proof.await("the others", () -> Ledger.outstanding(ledgerFile).isEmpty());
                Proof.await("the letter", () -> cluster.deadLetters().count() > 0);
                assertThat(cluster.deadLetters().list(10)).singleElement().satisfies(letter -> {
                    assertThat(letter.id()).isEqualTo("poison");
                    assertThat(letter.reason()).isEqualTo(DeadLetter.Reason.CRASHED);
                });
            }
        }
    }

    @Test
    void aDirectoryThatAnotherProcessHoldsIsRefused() throws Exception {
        Path data = folder.resolve("data");
        try (TaskPool pool = TaskPool.builder("test").build();
                Cluster holder = Member.patient(pool).embedded(data).build()) {
            // A second try within this JVM must not have loosened the lock.
            assertThatThrownBy(Member.patient(pool).embedded(data)::build).hasMessageContaining("is in use");
            try (Jvm second = Jvm.light(Member.class, "alone", folder.resolve("ledger"), data)) {
                assertThat(second.awaitExit()).isEqualTo(1);
                assertThat(second.output()).contains("is in use by another broker");
            }
            assertThat(holder.health().isUp()).isTrue();
        }
    }

    @Test
    void aBacklogLargerThanTheHeapIsStoredAndRun() throws Exception {
        List<String> options =
                List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError", "-Xmx128m");
        try (Jvm node = new Jvm(options, Memory.class, folder, 5_000, 40_000)) {
            assertThat(node.awaitExit()).as(node.output()).isZero();
            assertThat(node.output()).contains("5000 run");
        }
    }
}
