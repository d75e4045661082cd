<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.millrace</groupId>
  <artifactId>millrace-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>

  <name>Millrace</name>
  <description>A bounded, prioritised, work-stealing thread pool for Java.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>millrace-bom</module>
    <module>millrace-core</module>
    <module>millrace-servers</module>
    <module>millrace-monitor</module>
    <module>millrace-micrometer</module>
    <module>millrace-spring-boot-starter</module>
    <module>millrace-spring-boot-starter/boot3</module>
    <module>millrace-cluster</module>
    <module>millrace-cli</module>
    <module>benchmarks</module>
    <module>stress</module>
    <module>examples</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.reporting.outputEncoding>UTF-8</project.reporting.outputEncoding>
    <project.build.outputTimestamp>2026-12-31T00:00:00Z</project.build.outputTimestamp>
    <!-- ./millrace builds elsewhere, so that its unchecked classes never pass for checked ones. -->
    <millrace.target>target</millrace.target>

    <!-- A module that is not published sets the first of these, and the others follow. -->
    <maven.install.skip>false</maven.install.skip>
    <maven.deploy.skip>${maven.install.skip}</maven.deploy.skip>
    <maven.javadoc.skip>${maven.install.skip}</maven.javadoc.skip>
    <maven.source.skip>${maven.install.skip}</maven.source.skip>

    <archunit.version>1.5.1</archunit.version>
    <assertj.version>3.27.7</assertj.version>
    <awaitility.version>4.4.0</awaitility.version>
    <errorprone.version>2.42.0</errorprone.version>
    <hdrhistogram.version>2.2.2</hdrhistogram.version>
    <jqwik.version>1.9.3</jqwik.version>
    <jspecify.version>1.0.1</jspecify.version>
    <junit.version>6.1.3</junit.version>
    <nullaway.version>0.14.4</nullaway.version>
    <palantir.version>2.103.0</palantir.version>

    <!-- Threads' priorities and yielding are this project's subject, not a slip. -->
    <errorprone.common>-XepDisableWarningsInGeneratedCode -XepExcludedPaths:.*/generated-(test-)?sources/.* -Xep:ThreadPriorityCheck:OFF</errorprone.common>
    <!-- A module adds its own Error Prone flags here. -->
    <errorprone.module/>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.millrace</groupId>
        <artifactId>millrace-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.millrace</groupId>
        <artifactId>millrace-monitor</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.millrace</groupId>
        <artifactId>millrace-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.hdrhistogram</groupId>
        <artifactId>HdrHistogram</artifactId>
        <version>${hdrhistogram.version}</version>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>${junit.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>net.jqwik</groupId>
        <artifactId>jqwik</artifactId>
        <version>${jqwik.version}</version>
        <scope>test</scope>
      </dependency>
      <dependency>
        <groupId>com.tngtech.archunit</groupId>
        <artifactId>archunit-junit6</artifactId>
        <version>${archunit.version}</version>
        <scope>test</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <!-- Every module has these. None of them reaches a user's class path. -->
  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>${jspecify.version}</version>
      <scope>provided</scope>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>${assertj.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>${awaitility.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${project.basedir}/${millrace.target}</directory>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-assembly-plugin</artifactId>
          <version>3.8.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <executions>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.12.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.4.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <systemPropertyVariables>
              <!-- A hung test fails rather than holding up the build. -->
              <junit.jupiter.execution.timeout.default>120s</junit.jupiter.execution.timeout.default>
              <jqwik.reporting.onlyfailures>true</jqwik.reporting.onlyfailures>
              <jqwik.database>${project.build.directory}/jqwik-database</jqwik.database>
            </systemPropertyVariables>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <palantirJavaFormat>
                <version>${palantir.version}</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- The formatter check, Error Prone, NullAway and the Javadoc check: on unless -Dquick is given. -->
    <profile>
      <id>lint</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <compilerArgs>
                <arg>-Werror</arg>
                <!-- Named one by one, because "all" grows with each JDK. -->
                <arg>-Xlint:cast,deprecation,divzero,empty,fallthrough,finally,overrides,rawtypes,removal,static,unchecked</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${errorprone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>${nullaway.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xplugin:ErrorProne ${errorprone.common} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.millrace ${errorprone.module}</arg>
                    <arg>-Xdoclint:all/protected</arg>
                    <arg>-Xdoclint:-missing</arg>
                    <arg>-Xdoclint/package:-io.millrace.internal,-io.millrace.internal.*</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <!-- Tests pass nulls and drop futures on purpose. -->
                    <arg>-Xplugin:ErrorProne ${errorprone.common} -Xep:NullAway:OFF -Xep:FutureReturnValueIgnored:OFF ${errorprone.module}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Sources and Javadoc jars: on unless -Dquick is given. -->
    <profile>
      <id>documented</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <configuration>
              <!-- The compiler has run the same check. -->
              <doclint>none</doclint>
              <quiet>true</quiet>
              <detectOfflineLinks>false</detectOfflineLinks>
              <additionalJOptions>-J-XX:TieredStopAtLevel=1</additionalJOptions>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Without this, Javadoc puts a class-path module's dependencies on the module path. -->
    <profile>
      <id>not-a-named-module</id>
      <activation>
        <file>
          <missing>${basedir}/src/main/java/module-info.java</missing>
        </file>
      </activation>
      <properties>
        <legacyMode>true</legacyMode>
      </properties>
    </profile>
  </profiles>
</project>
