<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.millrace</groupId>
    <artifactId>millrace-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>millrace-bom</artifactId>
  <packaging>pom</packaging>
  <name>Millrace BOM</name>
  <description>One version for all of Millrace's libraries.</description>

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
        <groupId>io.millrace</groupId>
        <artifactId>millrace-servers</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.millrace</groupId>
        <artifactId>millrace-cluster</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.millrace</groupId>
        <artifactId>millrace-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <!-- Publishes this without its parent, whose versions of other libraries would be forced on every user. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <version>1.8.0</version>
        <configuration>
          <updatePomFile>true</updatePomFile>
          <outputDirectory>${project.build.directory}</outputDirectory>
          <pomElements>
            <name>keep</name>
            <description>keep</description>
            <dependencyManagement>keep</dependencyManagement>
            <dependencies>remove</dependencies>
          </pomElements>
        </configuration>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>flatten</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
