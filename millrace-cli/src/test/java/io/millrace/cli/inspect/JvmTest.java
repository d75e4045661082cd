package io.millrace.cli.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JvmTest {
    @ParameterizedTest
    @CsvSource({
        "/opt/jdk/bin/java -Dkey=secret -cp a:b shop.Main secret, shop.Main",
        "java --add-opens a/b=c -jar shop.jar secret, shop.jar",
        "java -p mods --module=shop/shop.Main secret, shop/shop.Main",
        "java @options secret, java",
        "/usr/bin/jsvc -user secret, jsvc"
    })
    void aProgramIsNamedWithoutItsArguments(String commandLine, String program) {
        assertThat(Jvm.program(List.of(commandLine.split(" ")))).isEqualTo(program);
    }

    @Test
    void anyNameCrossesFromTheAgentOnOneLine() {
        String name = "\"注\\\n😀\u001b";
        String json = BeanAgent.json(new Object[] {name, Double.NaN, 7L, null});
        assertThat(json).hasLineCount(1).endsWith(",null,7,null]");
        assertThat(JsonParser.parseString(json).getAsJsonArray().get(0).getAsString())
                .isEqualTo(name);
    }
}
