<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>

  <!-- Kafka warns of much that is routine. FRESHET_LOG=warn, info or debug shows it. -->
  <logger name="dev.freshet" level="${FRESHET_LOG:-info}"/>
  <root level="${FRESHET_LOG:-error}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
