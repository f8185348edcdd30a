### Lo que un adaptador no puede hacer.

head-moved = HEAD se movió
agreement-changed = cambió lo acordado: una especificación, un plan, el contrato o los ajustes
approval-written = se escribió una aprobación
review-recorded = se registró una revisión
files-changed = cambiaron archivos, y no se le pidió que construyera
