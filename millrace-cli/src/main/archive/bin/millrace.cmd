@echo off
rem Starts the millrace command. JAVA_HOME chooses the JDK, and JAVA_OPTS adds options for it.
setlocal
set "JAVA=java"
if defined JAVA_HOME set "JAVA=%JAVA_HOME%\bin\java.exe"
"%JAVA%" %JAVA_OPTS% -cp "%~dp0..\lib\*" io.millrace.cli.Millrace %*
exit /b %ERRORLEVEL%
