<!-- harness/clients.py fills in the jars, which Maven then copies beside this file. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>skep</groupId>
  <artifactId>clients</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputDirectory>.</outputDirectory>
          <artifactItems><!-- jars --></artifactItems>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
