<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%level %logger{0}: %message%n%exception{3}</pattern>
    </encoder>
  </appender>
  <!-- Tests make start-ups fail on purpose. -->
  <logger name="org.springframework.context.annotation" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
