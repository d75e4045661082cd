package io.millrace.contract;

import static io.millrace.testing.Waits.PATIENCE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.contract.ShortageProgram.Holding;
import io.millrace.testing.Waits;
import java.io.File;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 17: the pool grows for tasks that block, but not until something runs out. Limits need a JVM of their own. */
class ShortageTest extends ContractTest {
    @TempDir
    Path directory;

    private void assertGrowsAndLosesNoTask(List<String> launcher, Holding holding, String... options) throws Exception {
        Path output = directory.resolve("output.txt");
        List<String> command = new ArrayList<>(launcher);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(options));
        command.addAll(List.of("-XX:ActiveProcessorCount=2", "-XX:TieredStopAtLevel=1", "-cp"));
        command.add(locationOf(TaskPool.class) + File.pathSeparator + locationOf(ShortageProgram.class));
        command.addAll(List.of(ShortageProgram.class.getName(), holding.name()));
        command.add(Files.createFile(directory.resolve("data")).toString());
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(child.waitFor(PATIENCE.toSeconds(), SECONDS)).isTrue();
            assertThat(Files.readAllLines(output)).contains("failed 0", "grew true");
        } finally {
            child.destroyForcibly();
        }
    }

    private static Path locationOf(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    @ParameterizedTest
    @ValueSource(strings = {"-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseG1GC", "--limit-modules=java.base"})
    void heap(String option) throws Exception {
        assertGrowsAndLosesNoTask(List.of(), Holding.HEAP, "-Xmx128m", option);
    }

    @ParameterizedTest
    @EnumSource(names = {"HEAP_AFTER_A_WAIT", "HEAP_IN_DECLARED_BLOCKING", "HEAP_WHILE_ANOTHER_POOL_WORKS"})
    void heapHoweverTheTasksWait(Holding holding) throws Exception {
        assertGrowsAndLosesNoTask(List.of(), holding, "-Xmx128m");
    }

    @Test
    void directMemory() throws Exception {
        assertGrowsAndLosesNoTask(List.of(), Holding.DIRECT_MEMORY, "-XX:MaxDirectMemorySize=96M");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void fileDescriptors() throws Exception {
        assertGrowsAndLosesNoTask(List.of("sh", "-c", "ulimit -n 128 && exec \"$@\"", "sh"), Holding.DESCRIPTORS);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void thePoolItselfKeepsNoFileOpenForEachWorker() throws IOException {
        int workers = 60;
        TaskPool pool = pools.create(b -> b.threads(0, workers));
        List<DatagramSocket> sockets = new ArrayList<>();
        try {
            for (int i = 0; i <= workers; i++) {
                DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
                sockets.add(socket);
                pool.submit(() -> receiveUntilClosed(socket));
            }
            Waits.until("every worker reads", () -> pool.stats().busyThreads() == workers);
            Waits.stays(() -> assertThat(openFilesOfThreads()).isLessThan(5));
        } finally {
            sockets.forEach(DatagramSocket::close);
        }
    }

    private static boolean receiveUntilClosed(DatagramSocket socket) throws IOException {
        try {
            socket.receive(new DatagramPacket(new byte[1], 1));
            return true;
        } catch (SocketException closed) {
            return false;
        }
    }

    private static long openFilesOfThreads() throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors.filter(ShortageTest::isFileOfAThread).count();
        }
    }

    private static boolean isFileOfAThread(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString().contains("/task/");
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }
}
