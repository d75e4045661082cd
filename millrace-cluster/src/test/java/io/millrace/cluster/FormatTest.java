package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Priority;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.junit.jupiter.api.Test;

/**
 * What one release stores, every later one must read. The sample is a directory as release 0.2.0 left it, and must
 * never be made again: a new format gets a sample of its own beside it.
 */
class FormatTest extends Rig {
    private static final TaskType<String, String> ODD = TaskType.of("odd.name é", String.class, String.class);

    @Test
    void aDirectoryOfFormatOneIsRead() throws Exception {
        unzip("format-1.zip", folder.resolve("data"));

        Cluster node = start(host(pool(1))
                .listen(0)
                .handleTask(
                        ECHO,
                        task -> record(task.data()
                                + task.key().map(key -> " of " + key).orElse("")))
                .handleTask(ODD, task -> record(task.id())));

        await().until(() -> ran.size() == 7);
        assertThat(ran)
                .containsExactlyInAnyOrder("normal", "high", "low", "delayed", "first of k", "second of k", "own-id")
                .containsSubsequence("first of k", "second of k");
        assertThat(failureOf(node.withId("own-id").submit(ODD, ""))).isInstanceOf(DuplicateTaskException.class);
        await().until(() -> node.deadLetters().count() == 2);
        assertThat(node.deadLetters().list(10))
                .extracting(DeadLetter::toString)
                .containsExactly(
                        "echo broken FAILED: java.io.IOException: on purpose",
                        "echo hasty EXPIRED: It did not start within its queue timeout");
        node.deadLetters().resend(node.deadLetters().list(1));
        await().until(() -> ran.contains("failed of j"));
    }

    @Test
    void aTaskIsStillWrittenInFormatOne() {
        ClientMessage message =
                new Envelope("token", "id", "type", Priority.LOW, "key", "node", 5, 6, 7, new byte[] {8}).toMessage();

        Map<String, String> properties = new TreeMap<>();
        message.getPropertyNames()
                .forEach(name -> properties.put(name.toString(), String.valueOf(message.getObjectProperty(name))));

        assertThat(properties)
                .hasToString("{_AMQ_GROUP_ID=607, _AMQ_SCHED_DELIVERY=6, mrId=id, mrKey=key, mrPriority=LOW,"
                        + " mrReplyTo=node, mrRunTimeout=5, mrToken=token, mrType=type, mrVersion=1}");
        assertThat(message.getExpiration()).isEqualTo(7);
        assertThat(new Names("a.b").tasks("é#", Priority.HIGH)).isEqualTo("millrace.a~002eb.tasks.~00e9~0023.high");
    }

    @Test
    void repliesAreStillInFormatOne() {
        byte[] body = HexFormat.of()
                .parseHex("0000000161" + "00000000" + "0000000131" + "0000000162" + "000000064641494c4544"
                        + "000000016d" + "0000000174");

        List<Reply> replies = Reply.read(body);

        assertThat(replies.get(0).result()).asString(UTF_8).isEqualTo("1");
        assertThat(replies.get(1).failure()).isEqualTo(new Failure(DeadLetter.Reason.FAILED, "m", "t"));
        assertThat(Envelope.bodyOf(Reply.toMessages("node", replies).get(0))).isEqualTo(body);
        assertThatThrownBy(() -> Reply.read(Arrays.copyOf(body, body.length - 1)))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aTaskOfALaterFormatIsKeptWholeForALaterRelease() throws Exception {
        Cluster node = start(host().listen(0).handle(ECHO, this::record));
        ClientMessage later =
                new Envelope("t", null, "echo", Priority.NORMAL, null, null, 0, 0, 0, new byte[] {9}).toMessage();
        later.putIntProperty(Envelope.VERSION, 2).putStringProperty("mrNew", "kept");

        rawSession(node.url())
                .createProducer(NAMES.tasks("echo", Priority.NORMAL))
                .send(later);

        await().until(() -> node.deadLetters().count() == 1);
        DeadLetter letter = node.deadLetters().list(1).get(0);
        assertThat(letter.message()).isEqualTo("The task has format 2, but this node reads format 1");
        assertThat(letter.data()).containsExactly(9);
        ClientMessage again = letter.delivery.toResend();
        assertThat(again.getIntProperty(Envelope.VERSION)).isEqualTo(2);
        assertThat(again.getStringProperty("mrNew")).isEqualTo("kept");
    }

    @Test
    void aDirectoryOfALaterFormatIsLeftAlone() throws Exception {
        Path data = Files.createDirectory(folder.resolve("data"));
        Files.writeString(data.resolve("millrace.format"), "2\n");

        assertThatThrownBy(host()::build)
                .hasMessageContaining("has format 2, but this release of Millrace reads format 1");
        assertThat(data.resolve("journal")).doesNotExist();
    }

    private static void unzip(String resource, Path into) throws IOException {
        try (ZipInputStream zip = new ZipInputStream(FormatTest.class.getResourceAsStream(resource))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                if (!entry.isDirectory()) {
                    Path file = into.resolve(entry.getName());
                    Files.createDirectories(file.getParent());
                    Files.copy(zip, file);
                }
            }
        }
    }
}
