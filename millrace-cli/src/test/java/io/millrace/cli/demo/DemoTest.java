package io.millrace.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.Cli;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the demo's output against GNU {@code sha256sum}'s. */
@EnabledOnOs(OS.LINUX)
class DemoTest {
    private static final String HASH_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"C", "C.UTF-8"})
    void oddNamesComeOutByteForByteAsFromSha256sum(String locale) throws Exception {
        shell("""
                mkdir -p tree/'a b'/empty && cd tree
                for name in 'new\\nline' 'back\\\\slash' 'cr\\rhere' 'caf\\303\\251' 'e\\314\\201' 'latin\\351' \\
                    '100%%25+1' ' lead' '*star' 'a b/?#;' 'tab\\there'; do
                  echo "$name" > "$(printf "./$name")"
                done
                : > empty; head -c 300000 /dev/urandom > big
                """);
        ProcessBuilder demo =
                demo("./tree/").redirectOutput(folder.resolve("ours").toFile());
        demo.environment().put("LC_ALL", locale);

        assertThat(Cli.finish(demo).status()).isZero();

        shell("""
                find ./tree/ -type f -exec sha256sum {} + | sort > theirs
                test $(wc -l < theirs) = 13
                sort ours | diff -a - theirs
                """);
    }

    @Test
    void onlyRegularFilesAreReadAndOnlyTheLinkThatWasNamedIsFollowed() throws Exception {
        shell("""
                mkdir tree outside; printf abc > tree/file; echo secret > outside/file; ln -s tree link
                cd tree; mkfifo pipe; ln -s file same; ln -s ../outside away; ln -s . loop; ln -s gone dangling
                """);
        Cli run = Cli.finish(demo(folder.resolve("link").toString()));

        assertThat(run.out()).isEqualTo(HASH_OF_ABC + "  " + folder + "/link/file\n");
        assertThat(run.err()).startsWith("Hashed 1 file,").contains("completed").doesNotContain("\r");
        assertThat(run.status()).isZero();
    }

    @Test
    void aDeepTreeIsWalkedToTheBottom() throws Exception {
        String bottom = "d/".repeat(1500);
        shell("mkdir -p " + bottom + "; printf abc > " + bottom + "file");
        Cli run = Cli.finish(demo("d"));
        shell("rm -rf d");

        assertThat(run.out()).isEqualTo(HASH_OF_ABC + "  " + bottom + "file\n");
        assertThat(run.status()).isZero();
    }

    @Test
    void whatCannotBeReadIsNamedAndTheRestIsStillDone() throws Exception {
        shell("mkdir -p tree/closed; cd tree; printf abc > open; echo no > 'lo\033cked'; chmod 0 closed lo*");
        ProcessBuilder demo = demo("tree");
        if (Files.isReadable(folder.resolve("tree/closed"))) {
            // Root reads anything until it gives up the right to.
            String rights = "-dac_override,-dac_read_search";
            demo.command().addAll(0, List.of("setpriv", "--bounding-set=" + rights, "--inh-caps=" + rights));
        }
        Cli run = Cli.finish(demo);

        assertThat(run.out()).isEqualTo(HASH_OF_ABC + "  tree/open\n");
        assertThat(run.err())
                .contains("tree/closed: Permission denied", "tree/lo\\u001bcked: Permission denied")
                .contains("2 could not be read");
        assertThat(run.status()).isEqualTo(1);
    }

    @Test
    void aClosedPipeEndsItQuietly() throws Exception {
        // More output than a pipe holds, so a write is certain to come after the close.
        shell("mkdir tree; cd tree; seq -f '%0200g' 1000 | xargs touch");
        Process demo = demo("tree").start();
        demo.getInputStream().close();

        assertThat(new String(demo.getErrorStream().readAllBytes(), UTF_8)).isEmpty();
        assertThat(demo.waitFor()).isEqualTo(141);
    }

    @Test
    void aFullDiskIsAnError() throws Exception {
        shell("echo > file");
        Cli run = Cli.finish(demo(".").redirectOutput(new File("/dev/full")));

        assertThat(run.err()).contains("cannot write to standard output");
        assertThat(run.status()).isEqualTo(1);
    }

    @Test
    void anythingButADirectoryIsRefused() throws IOException {
        Path file = Files.createFile(folder.resolve("file"));
        for (String argument : List.of(file.toString(), folder + "/missing", "")) {
            Cli run = Cli.run("demo", argument);
            assertThat(run.err()).contains("'" + argument + "' is not a directory");
            assertThat(run.status()).isEqualTo(2);
        }
    }

    private ProcessBuilder demo(String directory) {
        return Cli.process("demo", directory).directory(folder.toFile());
    }

    private void shell(String script) throws Exception {
        Cli run = Cli.finish(new ProcessBuilder("sh", "-ec", "export LC_ALL=C\n" + script).directory(folder.toFile()));
        assertThat(run.status()).as(run.out() + run.err()).isZero();
    }
}
