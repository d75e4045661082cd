package io.millrace.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cli.Cli;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class ClusterDemoTest {
    @TempDir
    Path folder;

    @Test
    @Timeout(value = 5, unit = TimeUnit.MINUTES)
    void threeJvmsPrintWhatSha256sumDoesThoughOneIsKilledAndLeaveNothingBehind() throws Exception {
        shell("""
                mkdir -p tmp tree/sub; echo odd > "$(printf 'tree/latin\\351 ?#%%')"
                for i in $(seq 300); do echo $i > tree/sub/$i; done
                """);
        ProcessBuilder demo = Cli.process("demo", "--nodes", "3", "tree")
                .directory(folder.toFile())
                .redirectOutput(folder.resolve("ours").toFile());
        demo.command().add(1, "-Djava.io.tmpdir=" + folder.resolve("tmp"));

        Cli run = Cli.finish(demo);

        assertThat(run.err())
                .contains("Killed node 3", "Hashed 301 files")
                .containsPattern("Files by node 1: [1-9]\\d*, node 2: [1-9]\\d*, node 3: [1-9]")
                .doesNotContain("SLF4J", "Exception");
        assertThat(run.status()).isZero();
        shell("find tree -type f -exec sha256sum {} + | sort > theirs; sort ours | diff -a - theirs");
        assertThat(folder.resolve("tmp")).isEmptyDirectory();
    }

    @Test
    void tooManyNodesAreRefused() {
        Cli run = Cli.run("demo", "--nodes", "9", folder.toString());

        assertThat(run.err()).contains("--nodes is 9, but must be from 1 to 8");
        assertThat(run.status()).isEqualTo(2);
    }

    private void shell(String script) throws Exception {
        Cli run = Cli.finish(new ProcessBuilder("sh", "-ec", script).directory(folder.toFile()));
        assertThat(run.status()).as(run.out() + run.err()).isZero();
    }
}
